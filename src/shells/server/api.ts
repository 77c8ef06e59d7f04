import { Hono } from 'hono';
import type { Env } from './context.ts';
import { agents } from './routes/agents.ts';
import { handoffs } from './routes/handoffs.ts';
import { journals } from './routes/journals.ts';
import { memory } from './routes/memory.ts';
import { phone } from './routes/phone.ts';
import { projects } from './routes/projects.ts';
import { reviews } from './routes/reviews.ts';
import { runs } from './routes/runs.ts';
import { studio } from './routes/studio.ts';
import { tasks } from './routes/tasks.ts';

/** Served under `/api`. The app's client takes its types from here. */
export const api = new Hono<Env>()
  // One line for each group of routes.
  .route('/journals', journals)
  .route('/phone', phone)
  .route('/projects', projects)
  .route('/reviews', reviews)
  .route('/runs', runs)
  .route('/studio', studio)
  .route('/memory', memory)
  .route('/agents', agents)
  .route('/handoffs', handoffs)
  .route('/tasks', tasks);

export type Api = typeof api;
export type { Offer } from './offers.ts';
export type { MemoryView } from './routes/memory.ts';
export type { WireEvent } from './studio/trace.ts';
export type { BackgroundCommand, Update } from './updates.ts';
export type { OpenGate, RunView } from './view.ts';
