import { LocalOperatorApi, type OperatorDeps } from '../api.ts';

export const createOverview = (deps: OperatorDeps): LocalOperatorApi => new LocalOperatorApi(deps);
