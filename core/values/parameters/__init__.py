"""Each parameter is declared once, in this table. The dialogs, the command line and the dock are made from it.

`kinds` says what is declared, and `fields` makes dataclass fields of it. `drone` and `team` hold a mission's
parameters, which `mission` deals out to the steps; `maps`, `case`, `planning`, `launch` and `flights` hold the rest.
"""
