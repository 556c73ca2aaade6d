// These share one stack, and run in this order.
await import('./mcp/work-cycle.scenarios');
await import('./mcp/other-tools.scenarios');
await import('./mcp/protocol.scenarios');
await import('./mcp/access.scenarios');
await import('./mcp/own-tools.scenarios');
await import('./mcp/conformance.scenarios');
await import('./mcp/stdio.scenarios');
await import('./mcp/outage.scenarios');
