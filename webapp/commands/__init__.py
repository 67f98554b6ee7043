"""This package has the commands. `webapp/cli.py` lists them, with what each is for."""
