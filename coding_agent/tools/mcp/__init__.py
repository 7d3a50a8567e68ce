"""The tools of MCP servers, offered to the model beside our own."""
