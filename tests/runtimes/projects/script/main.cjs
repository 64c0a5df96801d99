const retrywise = require('retrywise');
const testing = require('retrywise/testing');
const { createProbe } = require('./probe.cjs');

const probe = createProbe(retrywise, testing);
probe(process.argv[2]).then((report) => console.log(JSON.stringify(report)));
