// The SDK and every CLI command load this library, so it imports nothing but Node's own modules.
export { compareBuilds, thisBuild, type Build } from './build';
export { defaultHome, readLocalAccess, toolsFolder } from './home';
export { loginPath, originOf, stackFinder, type FoundStack, type Login } from './login';
