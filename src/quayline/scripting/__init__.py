"""The JavaScript sandbox, and the API that scripts see in it."""
