// A channel in the dashboard. Plain elements keep a page of these quick to draw.
import { Table } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { memo, useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import type { Status } from "../channel/ChannelControls";
import { StateBadge } from "../channel/StateBadge";
import { duration, number } from "../ui/words";
import { compact, Sparkline } from "./Chart";
import { Destinations } from "./Destinations";
import { oldestIn, troubleOf, waitingIn } from "./trouble";

interface Props {
  status: Status;
  alert?: Schemas["CurrentAlert"];
  rates?: number[];
  /** Undefined if the person cannot manage the channel. */
  isSelected?: boolean;
  /** Undefined if they can manage none. */
  onSelect?: (id: string) => void;
}

const NOTHING = <span className="nothing">–</span>;

export const ChannelRow = memo(({ status, alert, rates, isSelected, onSelect }: Props) => {
  const [isOpen, setOpen] = useState(false);
  const { id, queues } = status;
  const [trouble, waiting] = [troubleOf(status, alert), waitingIn(status)];
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  const hasChanges = status.deployedRevision && status.undeployedChanges;
  return (
    <>
      <Table.Tr
        data-trouble={trouble?.rank}
        style={trouble && { "--trouble": `var(--mantine-color-${trouble.colour}-text)` }}
      >
        {onSelect && (
          <td>
            {isSelected !== undefined && (
              <input
                type="checkbox"
                aria-label={`Select ${id}`}
                checked={isSelected}
                onChange={() => onSelect(id)}
              />
            )}
          </td>
        )}
        <td className="brief">
          <Link to={`/channels/${id}/overview`} title={id}>
            {id}
          </Link>
        </td>
        <td>
          <StateBadge state={status.fault ? "failing" : status.state} />
        </td>
        <td className="brief note" title={trouble?.text}>
          {trouble?.text ?? (hasChanges && "Has changes that are not deployed")}
        </td>
        <td>
          <div className="rate">
            <Sparkline values={rates} />
            {status.receivedPerSecond ? compact(status.receivedPerSecond) : NOTHING}
          </div>
        </td>
        <td data-kind="number">{waiting ? number(waiting) : NOTHING}</td>
        <td data-kind="number">{waiting ? duration(oldestIn(status)) : NOTHING}</td>
        <td data-kind="number">
          {queues.error ? (
            <Link
              to={`/channels/${id}/errors`}
              className="errors"
              aria-label={`${queues.error} in the error queue of ${id}`}
            >
              {number(queues.error)}
            </Link>
          ) : (
            NOTHING
          )}
        </td>
        <td>
          <button
            type="button"
            className="opener"
            aria-label={`Destinations of ${id}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <Chevron size={16} />
          </button>
        </td>
      </Table.Tr>
      {isOpen && (
        <Table.Tr bg="var(--page)">
          <td colSpan={onSelect ? 9 : 8}>
            <Destinations status={status} />
          </td>
        </Table.Tr>
      )}
    </>
  );
});
