// These share one stack, and run in this order.
await import('./claims/races.scenarios');
await import('./claims/leases.scenarios');
await import('./claims/completion.scenarios');
await import('./claims/names.scenarios');
await import('./claims/imports.scenarios');
