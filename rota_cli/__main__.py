import sys

from rota_cli.main import main

if __name__ == "__main__":
    sys.exit(main())
