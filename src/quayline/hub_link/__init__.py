"""The link between an engine and its Hub: JSON over a WebSocket, which the engine dials."""
