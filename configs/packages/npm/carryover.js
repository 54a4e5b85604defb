#!/usr/bin/env node
// Runs the native program, which npm installed from this platform's package.
'use strict';

const { spawn } = require('node:child_process');
const { signals } = require('node:os').constants;
const path = require('node:path');
const { name, version, optionalDependencies } = require('./package.json');

const platform = `${process.platform}-${process.arch}`;
const windows = process.platform === 'win32';

function fail(message) {
  console.error(`carryover: ${message}`);
  process.exit(1);
}

function findProgram() {
  const native = `${name}-${platform}`;
  if (!optionalDependencies[native]) {
    const built = Object.keys(optionalDependencies).map((other) => other.slice(name.length + 1));
    fail(`there is no package for ${platform}, only for ${built.join(', ')}: build it from source with \`make install\``);
  }
  const advice = `run \`npm install --global ./carryover-npm-${platform}_${version}.tgz\` in the folder that has that file`;
  let manifest;
  try {
    manifest = require.resolve(`${native}/package.json`);
  } catch {
    fail(`the package with the programs for ${platform} is not installed: ${advice}`);
  }
  if (require(manifest).version !== version) {
    fail(`the programs are version ${require(manifest).version}, and their launcher is ${version}: install both packages of one version`);
  }
  return path.join(path.dirname(manifest), 'bin', windows ? 'carryover.exe' : 'carryover');
}

// The program decides when to end. A Windows console signals it too, and kill() there cannot be caught.
const passedOn = ['SIGHUP', 'SIGINT', 'SIGTERM', windows ? 'SIGBREAK' : 'SIGQUIT'];
const passOn = (signal) => windows || child.kill(signal);
for (const signal of passedOn) process.on(signal, passOn);

const program = findProgram();
const child = spawn(program, process.argv.slice(2), { stdio: 'inherit' });
child.on('error', (error) => fail(`cannot run ${program} (${error.code}): install Carryover again`));
child.on('exit', (status, signal) => {
  // A shell stops a loop only if its command died of the signal. The status is for the signals that Node survives.
  process.exitCode = signal ? 128 + signals[signal] : status;
  if (passedOn.includes(signal) || signal === 'SIGKILL') {
    process.off(signal, passOn);
    process.kill(process.pid, signal);
  }
});
