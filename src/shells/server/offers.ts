import { cataloguesFor } from '../../agent/catalogues.ts';
import { loadConfig } from '../../config/config.ts';
import { isForChat } from '../../models/discovery.ts';
import type { Served } from './context.ts';

/** One backend in a model picker. */
export interface Offer {
  backend: string;
  /** What a pick of one of its models names as its backend. */
  pick: string | undefined;
  models: string[];
  error: string | undefined;
}

/** The models that a task in a folder can use. Listing them sends no prompt. */
export async function offersIn({ host, launch: { flags, note } }: Served, folder: string): Promise<Offer[]> {
  const catalogues = await cataloguesFor(flags, loadConfig(host.places, folder, note), host, note);
  return catalogues.map(({ backend, models, error }) => ({
    backend,
    // Naming another backend than the launch did would leave its --url behind.
    pick: flags.url ? flags.backend : backend,
    models: models.map(({ name }) => name).filter(isForChat),
    error,
  }));
}
