import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createLogin } from '../src/login.js';

const login = createLogin((_name, password) => password === 'right');

test('admits the right password', () => {
  assert.equal(login('guest', 'right').status, 200);
});

test('refuses a wrong password', () => {
  assert.equal(login('guest', 'wrong').status, 401);
});
