"""Machine code to exact wave64 SSA."""
