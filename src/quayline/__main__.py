"""`python -m quayline`."""

from quayline.cli import main

main()
