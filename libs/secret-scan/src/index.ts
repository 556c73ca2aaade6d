export { createFinder, LARGEST_CHECKED, tooLarge, type Finder, type Match } from './finder';
export { findSecret, isCredential, maskCredentials } from './credentials';
export { findFormats } from './formats';
export type { Stored } from './own';
export { entriesIn } from './values';
