"""What the hardware is: opcodes, encodings, text syntax, descriptors and formats."""
