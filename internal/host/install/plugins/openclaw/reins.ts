// The two commands of the reins binary that the plugin needs.
import { execFile } from "node:child_process";

const recallMs = 6_000;
const captureMs = 20_000;
const longestQuery = 100_000;

export interface Place {
	command: string;
	workspace: string;
}

export interface Message {
	id: string;
	session_id: string;
	role: "user" | "assistant";
	content: string;
	timestamp: string;
}

interface Answer {
	prompt?: string;
	error?: string;
	error_code?: string;
	remediation?: string;
}

/** Returns what bears on the query, fenced as data, or "". The session's own messages are left out. */
export async function recall(place: Place, query: string, session = ""): Promise<string> {
	const answer = await run(place, ["recall", "--pack", `--session=${session}`], query.slice(0, longestQuery), recallMs);
	return answer.prompt ?? "";
}

export async function capture(place: Place, messages: Message[]): Promise<void> {
	await run(place, ["ingest"], messages.map((message) => JSON.stringify(message)).join("\n"), captureMs);
}

function run(place: Place, args: string[], input: string, timeout: number): Promise<Answer> {
	return new Promise((resolve, reject) => {
		const options = { timeout, killSignal: "SIGKILL", maxBuffer: 256 << 20 } as const;
		const child = execFile(place.command, [...args, "--json", "--workspace", place.workspace, "-"], options, (failure, stdout) => {
			const answer = parse(stdout);
			if (answer && !failure) {
				resolve(answer);
			} else if (answer?.error) {
				reject(new Error(`reins ${args[0]} failed: ${answer.error} (${answer.error_code}). ${answer.remediation}`));
			} else {
				const cause = failure?.killed ? `no answer in ${timeout} ms` : (failure?.message ?? "its answer is not JSON");
				reject(new Error(`reins ${args[0]} failed: ${cause}. Run \`reins doctor\`.`));
			}
		});
		// A command that fails may not read its input. The callback says why.
		child.stdin?.on("error", () => {}).end(input);
	});
}

function parse(json: string): Answer | undefined {
	try {
		return JSON.parse(json) as Answer;
	} catch {
		return undefined;
	}
}
