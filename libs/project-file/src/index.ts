export { conform } from './conform';
export { difference, leftOut, type Change } from './difference';
export { fileFields, jsonSchemaOf, parseFields, type JsonSchema } from './fields';
export { isMapping, keyOf, writeYaml, type Issue, type Mapping, type Path } from './values';
