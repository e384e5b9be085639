import { App, Button, type ButtonProps } from "antd";

import { useAction } from "./useAction";

interface Props extends Omit<ButtonProps, "onClick"> {
  action: () => Promise<unknown>;
  /** A question that the user must first say yes to. */
  confirm?: { title: string; content: string };
}

export function ActionButton({ action, confirm, ...button }: Props) {
  const { modal } = App.useApp();
  const { mutate, isPending } = useAction((chosen: Props["action"]) => chosen());
  // The action is fixed at the click, so that it stays the one that the question names whatever is drawn meanwhile.
  function start() {
    if (confirm) {
      const okButtonProps = { danger: button.danger };
      modal.confirm({ ...confirm, width: 480, okText: button.children, okButtonProps, onOk: () => mutate(action) });
    } else {
      mutate(action);
    }
  }
  return <Button {...button} loading={isPending} onClick={start} />;
}
