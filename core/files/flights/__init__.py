"""Mission files and flight logs, a module for each family. `reading` and `writing` choose among them."""
