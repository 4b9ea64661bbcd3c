"""Every failure that input can cause. Each names the file, the address and the cause."""


class Error(Exception):
    """Base of all gcn2spv errors.

    `address` is a byte offset from the shader's first instruction, or into the file while a container is read.
    """

    def __init__(self, cause: str, address: int | None = None, file: str | None = None) -> None:
        super().__init__(cause, address, file)
        self.cause = cause
        self.address = address
        self.file = file

    def __str__(self) -> str:
        place = [self.file] if self.file else []
        if self.address is not None:
            place.append(f"at {self.address:#x}")
        return ": ".join([*place, self.cause])


class MalformedError(Error):
    """The input is not what it claims to be."""


class UnsupportedError(Error):
    """The input is valid, but cannot be translated for this host."""


class LimitError(Error):
    """The input is past a stated limit."""
