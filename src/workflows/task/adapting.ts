// What a task does about an implementer that ends without a change. The step `adapt` is stored format.
import { routeOf } from '../../agent/consult.ts';
import { fill } from '../../core/template.ts';
import { isAgent } from '../../models/backends.ts';
import { needsCodeBlocks, rememberCodeBlocks } from '../../models/small/choosing.ts';
import noChangePrompt from '../prompts/no-change.md?raw';
import { isWholeFile } from './relevant-files/excerpt.ts';
import { type Brief, conversationOf, implement, usesCodeBlocks, work } from './steps.ts';
import { isVersion1, type Screened, type Task } from './task.ts';

type Remedy = 'tell' | 'code-blocks' | 'none';

/** The implementer's first work. If it changes nothing it is told so, and then it may go on in code blocks. */
export async function implementAdapting(task: Task, brief: Brief): Promise<Screened> {
  const { run } = task.live;
  let done = await implement(task, brief);
  let wasTold = false;
  while (done.tree === task.base && done.finish.kind !== 'gave-up' && !isVersion1(task)) {
    const remedy = await run.step('adapt', () => remedyFor(task, brief, wasTold));
    if (remedy === 'none') return done;
    if (remedy === 'code-blocks') {
      task.implementer = { ...task.implementer, conversation: `${conversationOf(task)}-code-blocks`, codeBlocks: true };
    }
    done = await (remedy === 'tell' ? work(task, 'implement', () => fill(noChangePrompt)) : implement(task, brief));
    wasTold = true;
  }
  // Only a change shows that the tools were the trouble, and not a task with nothing to do.
  if (task.implementer?.codeBlocks && done.tree !== task.base) await run.step('adapt', () => remember(task));
  return done;
}

async function remedyFor(task: Task, brief: Brief, wasTold: boolean): Promise<Remedy> {
  // A turn in code blocks asks again by itself.
  if (await usesCodeBlocks(task, brief)) return 'none';
  if (!wasTold) return 'tell';
  const route = routeOf(task.live, 'implement');
  const canDoWithout = !isAgent(route) && route.codeBlocks !== false && brief.leads.some(isWholeFile);
  if (!canDoWithout || hasUsedTools(task)) return 'none';
  const text = 'The model used none of its tools, so it goes on in code blocks.';
  await task.live.run.journal.append({ type: 'notice', text });
  return 'code-blocks';
}

/** Whether a call has succeeded in the implementer's latest turn. */
function hasUsedTools(task: Task): boolean {
  const { messages, marks } = task.live.run.journal.conversation(conversationOf(task));
  return messages.slice(marks.at(-1)?.length).some((message) => message.role === 'tool' && !message.failed);
}

async function remember({ live }: Task): Promise<void> {
  const route = routeOf(live, 'implement');
  if (await needsCodeBlocks(route, live.host)) return;
  rememberCodeBlocks(route, live.host);
  const text = `Later tasks on ${route.model} will start in code blocks, unless its config has "codeBlocks": false.`;
  await live.run.journal.append({ type: 'notice', text });
}
