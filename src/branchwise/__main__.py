"""`python -m branchwise`."""

from branchwise.cli.app import main

main()
