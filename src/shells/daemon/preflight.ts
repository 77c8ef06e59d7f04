import { repositoryFolder, treesFolder } from '../../config/state-folder.ts';
import { messageOf } from '../../core/errors.ts';
import { remoteFor } from '../../git/clone.ts';
import { checkPush } from '../../git/push.ts';
import { openTrees } from '../../git/trees.ts';
import type { Source } from '../../runs/issues.ts';
import { ownerAndRepo, unless } from '../../services/github/client.ts';

/** What stands between a repository's issues and their pull requests. Throws if the repository cannot be seen at all. */
export async function problemsWith({ host, github, repo }: Source): Promise<string[]> {
  const at = ownerAndRepo(repo.name);
  const { data: found } = await github.request('GET /repos/{owner}/{repo}', at);
  const problems = [];
  if (found.archived) problems.push('It is archived.');
  if (!found.has_issues) problems.push('Its issues are switched off.');
  if (found.permissions?.push === false && found.permissions.pull) {
    problems.push("The token's account may not push to it. Give that account write access.");
  }
  // Only git can tell what a fine-grained token may do.
  const trees = await openTrees(treesFolder(host, repositoryFolder(host, repo.name)));
  await checkPush(remoteFor(repo.name, host.env), trees, `${repo.branchPrefix}check`).catch((error: unknown) => {
    problems.push(messageOf(error));
  });

  const label = await github
    .request('GET /repos/{owner}/{repo}/labels/{name}', { ...at, name: repo.label })
    .catch(unless(404));
  if (!label) problems.push(`It has no label "${repo.label}". Create it, or set \`label\`.`);
  for (const username of [repo.owner, ...repo.includeCollaborators]) {
    const key = username === repo.owner ? 'owner' : 'includeCollaborators';
    const user = await github.request('GET /users/{username}', { username }).catch(unless(404));
    if (!user) problems.push(`There is no user ${username}, and anyone could take that name. Correct \`${key}\`.`);
    if (user?.data.type === 'Organization') {
      problems.push(`${username} is an organisation, which writes no issues. Set \`${key}\` to a person's login.`);
    }
  }
  return problems;
}
