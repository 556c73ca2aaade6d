// These share one stack, and run in this order.
await import('./memory/search.scenarios');
await import('./memory/guidance.scenarios');
await import('./memory/yaml.scenarios');
await import('./memory/vectors.scenarios');
await import('./memory/upkeep.scenarios');
await import('./memory/cli.scenarios');
