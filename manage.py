#!/usr/bin/env python
from annotation_site.cli import main

if __name__ == "__main__":
    main()
