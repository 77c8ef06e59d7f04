// What the web app needs in order to edit and validate a spec.
export { NETWORKS, PROVIDERS, RISKS, SANDBOXES, SKILL_SOURCES, STORAGES, specSchema } from '../config/spec.ts';
export { isUnknown, type ToolsOnOffer } from '../workflows/spec/declared.ts';
