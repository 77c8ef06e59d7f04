import { library } from './launch.js';

export const { concernsWith, openHarness, tool } = await library();
