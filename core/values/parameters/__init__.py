"""The table of parameters. Each is declared once; the dialogs, the command line and the dock are made from that."""
