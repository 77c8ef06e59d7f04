// Public hosts that dependencies come from. Whoever publishes on one of these cannot see what is asked of it.
export const PYTHON_REGISTRIES = ['pypi.org', 'files.pythonhosted.org', 'download.pytorch.org'];

export const PUBLIC_HOSTS = [
  ...PYTHON_REGISTRIES,
  ...`registry.npmjs.org registry.yarnpkg.com npm.jsr.io index.crates.io static.crates.io repo.maven.apache.org
  repo1.maven.org central.sonatype.com oss.sonatype.org plugins.gradle.org services.gradle.org dl.google.com
  maven.google.com jitpack.io hackage.haskell.org rubygems.org index.rubygems.org proxy.golang.org sum.golang.org
  repo.packagist.org repo.hex.pm builds.hex.pm api.nuget.org pub.dev github.com codeload.github.com gitlab.com
  bitbucket.org codeberg.org`.split(/\s+/),
];
