const retrywise = require('retrywise');
const { createProbe } = require('./probe.cjs');

const probe = createProbe(retrywise);
probe(process.argv[2]).then((report) => console.log(JSON.stringify(report)));
