import sys

from .long_runs import main

sys.exit(main())
