"""Boolean functions as binary decision diagrams with complement edges (Brace, Rudell and Bryant, 1990).

Masks that are equal get the same number, whatever scalar instructions built them, and "is every lane of this mask
in that one" is one operation. The newest variable is on top, so narrowing a mask costs the same at any depth.
"""

from typing import Final, final

NEVER: Final = 0
ALWAYS: Final = 1  # the complement of any function is `function ^ 1`
_TOO_HARD: Final = -1
_STEPS: Final = 120  # for one operation; past it the answer is "not known", which is always safe


@final
class Logic:
    def __init__(self) -> None:
        self._variable = [0]
        self._low = [NEVER]
        self._high = [NEVER]
        self._unique: dict[tuple[int, int, int], int] = {}
        self._conjunctions: dict[int, int] = {}
        self._steps = 0

    def fresh(self) -> int:
        """A function that nothing is known about. Its variable is named by the function itself."""
        function = 2 * len(self._variable)
        self._variable.append(function)
        self._low.append(NEVER)
        self._high.append(ALWAYS)
        return function

    def both(self, a: int, b: int) -> int:
        self._steps = _STEPS
        result = self._both(a, b)
        return self.fresh() if result == _TOO_HARD else result

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def choose(self, condition: int, a: int, b: int) -> int:
        return self.either(self.both(condition, a), self.both(condition ^ 1, b))

    def differ(self, a: int, b: int) -> int:
        return self.choose(a, b ^ 1, b)

    def implies(self, a: int, b: int) -> bool:
        self._steps = _STEPS
        return self._both(a, b ^ 1) == NEVER

    def _both(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a == NEVER or a == b ^ 1:
            return NEVER
        if a == ALWAYS or a == b:
            return b
        key = a << 30 | b
        known = self._conjunctions.get(key, _TOO_HARD)
        if known != _TOO_HARD or self._steps == 0:
            return known
        self._steps -= 1
        top = max(self._variable[a >> 1], self._variable[b >> 1])
        low = self._both(self._side(a, top, self._low), self._side(b, top, self._low))
        if low == _TOO_HARD:
            return low
        high = self._both(self._side(a, top, self._high), self._side(b, top, self._high))
        if high == _TOO_HARD:
            return high
        result = self._conjunctions[key] = self._decision(top, low, high)
        return result

    def _side(self, function: int, variable: int, sides: list[int]) -> int:
        return sides[function >> 1] ^ (function & 1) if self._variable[function >> 1] == variable else function

    def _decision(self, variable: int, low: int, high: int) -> int:
        if low == high:
            return low
        flip = low & 1
        low ^= flip
        high ^= flip
        if low == NEVER and high == ALWAYS:
            return variable ^ flip
        key = (variable, low, high)
        function = self._unique.get(key, 0)
        if function == 0:
            function = self._unique[key] = 2 * len(self._variable)
            self._variable.append(variable)
            self._low.append(low)
            self._high.append(high)
        return function ^ flip
