import picomatch from 'picomatch';

const CI_SETTINGS = [
  '**/{.github,.gitlab,.circleci,.buildkite,.woodpecker,.forgejo,.gitea,.teamcity,.semaphore,.tekton,.ci,.husky}/**',
  '**/{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,.appveyor,appveyor,.pre-commit-config}.{yml,yaml}',
  '**/{azure-pipelines,bitbucket-pipelines,cloudbuild,buildspec,lefthook,.lefthook}*.{yml,yaml}',
  '**/{jenkinsfile,jenkinsfile.*,codeowners}',
];

const AGENT_SETTINGS = [
  '**/{.belay,.tinyharness,.claude,.codex,.cursor,.gemini,.agents,.windsurf,.clinerules}/**',
  '**/{agents,agents.override,belay,claude,claude.local,gemini,tinyharness,.tinyharness}.md',
  '**/{.cursorrules,.windsurfrules,.clinerules,.mcp.json}',
];

/** Whether a file decides how later changes are checked, or what later agents are told. No test would object to it. */
export const isSetting: (path: string) => boolean = picomatch([...CI_SETTINGS, ...AGENT_SETTINGS], {
  dot: true,
  nocase: true,
});
