"""The command line: parsing and printing only. Commands import what they need, so that --help is quick."""
