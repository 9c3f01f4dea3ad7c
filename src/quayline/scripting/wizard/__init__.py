"""The Code Wizard: entries, help pages and types, all made from the functions' declarations."""
