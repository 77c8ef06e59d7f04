// Public hosts that dependencies come from. Whoever publishes on one of these cannot see what is asked of it.
export const GIT_HOSTS = ['github.com', 'gitlab.com', 'bitbucket.org', 'codeberg.org'];

export const PUBLIC_HOSTS = [
  ...GIT_HOSTS,
  ...`pypi.org files.pythonhosted.org download.pytorch.org registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com
  npm.jsr.io index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org central.sonatype.com oss.sonatype.org
  plugins.gradle.org services.gradle.org dl.google.com maven.google.com hackage.haskell.org rubygems.org index.rubygems.org
  proxy.golang.org sum.golang.org repo.packagist.org repo.hex.pm builds.hex.pm api.nuget.org pub.dev`.split(/\s+/),
];

/** Where GitHub keeps archives and releases. Their addresses may have a signature as a query. */
export const STORAGE_HOSTS = [
  'codeload.github.com',
  ...['raw', 'objects', 'release-assets', 'pkg-npm'].map((name) => `${name}.githubusercontent.com`),
];

/** The hosts in the paths of well-known Go modules, and those that are reserved for examples. */
export const GO_HOSTS = [
  ...GIT_HOSTS,
  ...`golang.org google.golang.org cloud.google.com gopkg.in go.uber.org go.yaml.in k8s.io sigs.k8s.io go.etcd.io
  go.opentelemetry.io go.opencensus.io go.mongodb.org gorm.io gonum.org gotest.tools honnef.co modernc.org rsc.io
  filippo.io mvdan.cc connectrpc.com entgo.io gocloud.dev cuelang.org dario.cat helm.sh example.com example.org`.split(
    /\s+/,
  ),
];
