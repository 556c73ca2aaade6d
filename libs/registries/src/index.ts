export { registriesInFile, isRegistryFile, shareableSettings } from './files';
export { isGeneralHost, isPublicRegistry, mayHoldToken, PUBLIC_REGISTRIES } from './hosts';
export { registriesInVariables, shareableVariables } from './variables';
