import { useMutation } from "@tanstack/react-query";
import { App } from "antd";
import { createElement } from "react";

import { problemOf } from "@/api/client";

import { Failure } from "./Failure";

/** A change that has no form to show its failure in. */
export function useAction<Input = void>(action: (input: Input) => Promise<unknown>) {
  const { message, modal } = App.useApp();
  function report(error: Error) {
    // Links need more time than a passing message gives.
    if (problemOf(error)?.jobs) {
      modal.error({ icon: null, width: 480, content: createElement(Failure, { error }) });
    } else {
      void message.error(error.message, 8);
    }
  }
  return useMutation({ mutationFn: action, onError: report });
}
