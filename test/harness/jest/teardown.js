export default () => globalThis.stopStackPool();
