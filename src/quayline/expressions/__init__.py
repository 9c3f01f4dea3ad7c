"""Small languages that analysts type: node tags, cron, date patterns, regular expressions."""
