import { claude } from './support/claude.ts';
import { describeRealContract } from './support/contract.ts';

describeRealContract(claude);
