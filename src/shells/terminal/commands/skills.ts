import type { Skill } from '../../../config/skills.ts';
import { oneLine } from '../../../core/clip.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Controller } from '../controller.ts';
import { shortPath, table, textLines } from '../lines.ts';
import { type Command, split } from './command.ts';
import { shown } from './setting.ts';

const skillsOf = async ({ chat }: Controller): Promise<Skill[]> => (await chat.extensions()).skills;

export const usableSkills = async (controller: Controller): Promise<Skill[]> =>
  (await skillsOf(controller)).filter(({ userInvocable }) => userInvocable);

const names = async (controller: Controller): Promise<string[]> => (await skillsOf(controller)).map(({ name }) => name);

export const SKILLS: Command[] = [
  { usage: 'skills', summary: 'list the skills', run: list },
  {
    usage: 'skill NAME',
    summary: 'show a skill',
    options: names,
    run(controller, argument) {
      const [word, rest] = split(argument);
      return word === 'use' && rest ? use(controller, rest) : show(controller, argument);
    },
  },
  { usage: 'use NAME', summary: 'activate a skill; /NAME TEXT also sends TEXT', options: names, run: use },
  {
    usage: 'unload NAME',
    summary: 'deactivate a skill',
    options: ({ session }) => session.chat.skills,
    async run(controller, name) {
      const { skills } = controller.session.chat;
      const others = skills.filter((each) => each.toLowerCase() !== name.toLowerCase());
      if (others.length === skills.length) throw new UsageError(`The skill ${name} is not active.`);
      await activate(controller, others);
    },
  },
];

const named = (skills: Skill[], wanted: string): Skill | undefined =>
  skills.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());

async function find(controller: Controller, name: string): Promise<Skill> {
  const skill = named(await skillsOf(controller), name);
  if (!skill) throw new UsageError(`There is no skill ${name}. /skills lists them.`);
  return skill;
}

async function list(controller: Controller): Promise<void> {
  const active = controller.session.chat.skills;
  const rows = (await skillsOf(controller)).map(({ name, description, modelInvocable }) => [
    `${active.includes(name) ? '*' : ' '} ${name}`,
    `${modelInvocable ? '' : '(only by /use) '}${oneLine(description, 160)}`,
  ]);
  controller.say(rows.length > 0 ? table(rows) : 'There are no skills. Put one in .belay/skills/NAME/SKILL.md.');
}

async function show(controller: Controller, wanted: string): Promise<void> {
  const { name, description, argumentHint, compatibility, license, metadata, folder, body } = await find(
    controller,
    wanted,
  );
  const fields = {
    name,
    description,
    arguments: argumentHint,
    compatibility,
    license,
    ...metadata,
    folder: shortPath(folder),
  };
  const rows = Object.entries(fields).flatMap(([key, value]) => (value ? [[key, shown(value)]] : []));
  controller.say([...table(rows), [], ...textLines(body)]);
}

async function use(controller: Controller, wanted: string): Promise<void> {
  const { name, userInvocable } = await find(controller, wanted);
  if (!userInvocable) throw new UsageError(`The skill ${name} is only for the model to invoke.`);
  await activate(controller, [...new Set([...controller.session.chat.skills, name])]);
}

async function activate(controller: Controller, skills: string[]): Promise<void> {
  await controller.session.configureChat({ skills });
  controller.say(`Active skills: ${shown(skills)}`);
}

/** What a slash command that is not in the table may be. */
export async function invokeSkill(controller: Controller, name: string, text: string): Promise<void> {
  if (!named(await skillsOf(controller), name)) throw new UsageError(`There is no command /${name}. /help lists them.`);
  await use(controller, name);
  if (text) await controller.chat.send(text);
}
