#!/usr/bin/env python3
from archive.cli import main

if __name__ == "__main__":
    main()
