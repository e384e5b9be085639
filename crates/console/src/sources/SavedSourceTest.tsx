import { useMutation } from "@tanstack/react-query";
import { Button } from "antd";

import { api, bodyOf } from "@/api/client";
import type { SavedDataSource } from "@/api/schema";
import { Failure } from "@/parts/Failure";
import { words } from "@/text/names";

import { TestOutcome } from "./TestOutcome";

/** For operators, who may test a source but not change it. */
export function SavedSourceTest({ source }: { source: SavedDataSource }) {
  const params = { path: { name: source.name } };
  const test = useMutation({ mutationFn: () => bodyOf(api.POST("/api/v1/data-sources/{name}/test", { params })) });
  return (
    <div className="stack">
      <div>
        <Button loading={test.isPending} onClick={() => test.mutate()}>
          {words.testConnection}
        </Button>
      </div>
      {test.error && <Failure error={test.error} />}
      {test.data && <TestOutcome outcome={test.data} />}
    </div>
  );
}
