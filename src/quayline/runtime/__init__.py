"""The processes that run channels: workers own sockets and queues, and runners users' code."""
