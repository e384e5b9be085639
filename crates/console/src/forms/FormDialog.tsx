import { Button, Flex, Modal } from "antd";
import type { ReactNode } from "react";

import { words } from "@/text/names";

import { type Draft, useSubmit } from "./draft";
import { DraftForm } from "./DraftForm";

interface Props<Document> {
  title: string;
  draft: Draft<Document>;
  /** The dialog stays open if this gives false. */
  action: (value: Document) => Promise<unknown>;
  actionName?: string;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog<Document>({ title, draft, action, actionName, onClose, children }: Props<Document>) {
  const submit = useSubmit(draft, async (value) => {
    if ((await action(value)) !== false) {
      onClose();
    }
  });
  return (
    <Modal open title={title} footer={null} width={460} mask={{ closable: false }} onCancel={onClose}>
      <DraftForm draft={draft} onSubmit={submit.mutate}>
        {children}
        <Flex justify="flex-end" gap={8}>
          <Button onClick={onClose}>{words.cancel}</Button>
          <Button type="primary" htmlType="submit" loading={submit.isPending}>
            {actionName ?? words.save}
          </Button>
        </Flex>
      </DraftForm>
    </Modal>
  );
}
