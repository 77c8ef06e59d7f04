// @ts-nocheck
const report = require('./report.cjs');

module.exports = class Reporter {
  onRunStart() {
    report.start();
  }

  onTestResult(_, { testFilePath, testResults, testExecError, failureMessage }) {
    if (testExecError) report.test(testFilePath, [], 'failed', failureMessage ?? testExecError);
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
      const message = failureMessages.join('\n').replace(/\n\s+at .*(node_modules|node:|<anonymous>\)).*/g, '');
      report.test(testFilePath, [...ancestorTitles, title], outcome, message);
    }
  }

  onRunComplete() {
    report.end();
  }
};
