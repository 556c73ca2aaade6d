export { conform } from './conform';
export { difference, leftOut } from './difference';
export { fileFields, jsonSchemaOf, parseFields, type JsonSchema } from './fields';
export { isMapping, keyOf, writeYaml, type Issue, type Mapping, type Path } from './values';
