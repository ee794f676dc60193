-- A cluster's database in schema version 1, after its last node has left. Written by pg_dump.
CREATE SEQUENCE collided.collided_claims
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE collided.collided_nodes (
    id bigint NOT NULL,
    address text NOT NULL,
    expires timestamp with time zone NOT NULL,
    leaving boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50');
CREATE UNLOGGED TABLE collided.collided_questions (
    ticket bigint NOT NULL,
    node bigint NOT NULL,
    kind bigint NOT NULL,
    name bytea NOT NULL,
    answer bytea,
    asked timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY collided.collided_questions ALTER COLUMN answer SET STORAGE EXTERNAL;
CREATE TABLE collided.collided_records (
    world bigint NOT NULL,
    revision bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY collided.collided_records ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE TABLE collided.collided_schema (
    version bigint NOT NULL
);
CREATE TABLE collided.collided_worlds (
    id bigint NOT NULL,
    name bytea NOT NULL,
    owner bigint,
    held boolean DEFAULT false NOT NULL,
    claim bigint DEFAULT nextval('collided.collided_claims'::regclass) NOT NULL,
    epoch bigint NOT NULL,
    durable boolean NOT NULL,
    dim bigint NOT NULL,
    tolerance double precision NOT NULL,
    history bigint NOT NULL,
    ttl double precision NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    bodies bigint NOT NULL,
    tick bigint
)
WITH (fillfactor='50');
ALTER TABLE collided.collided_worlds ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME collided.collided_worlds_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO collided.collided_records VALUES (1, 0, '\x01010201b4e5b7250000000000000000000000000000000000000000000000002d431cebe2361a3f0000000000000000000000002af82b93');
INSERT INTO collided.collided_records VALUES (1, 1, '\x01020201b4e5b7250100000000000000020000000000000000000000000000002d431cebe2361a3f000000000000000000000000080100000000000000000000000000000000000000000000f03f01000000000000d03f080200000000000000000000000000000000000000000000004001000000000000d03f7eb9cd5d');
INSERT INTO collided.collided_records VALUES (1, 2, '\x01020203b4e5b7250200000000000000030000000000000007000000000000002d431cebe2361a3f000000000000000000000000080100000000000000000000000000001440000000000000f03f01000000000000d03f080200000000000000000000000000001440000000000000004001000000000000d03f080300000000000000000000000000001440000000000000084001000000000000d03fcfe375d4');
INSERT INTO collided.collided_records VALUES (2, 2, '\x01010202beea5d220200000000000000030000000000000007000000000000002d431cebe2361a3f000000000000000000000000080100000000000000000000000000001440000000000000f03f01000000000000d03f080200000000000000000000000000001440000000000000004001000000000000d03f080300000000000000000000000000001440000000000000084001000000000000d03fbe876d04');
INSERT INTO collided.collided_schema VALUES (1);
INSERT INTO collided.collided_worlds OVERRIDING SYSTEM VALUE VALUES (1, '\x64757261626c65', NULL, false, 3, 632808884, true, 2, 0.0001, 0, 0, 2, 3, 7);
INSERT INTO collided.collided_worlds OVERRIDING SYSTEM VALUE VALUES (2, '\x68616e646564206f766572', NULL, false, 4, 576580286, false, 2, 0.0001, 0, 0, 2, 3, 7);
SELECT pg_catalog.setval('collided.collided_claims', 4, true);
SELECT pg_catalog.setval('collided.collided_worlds_id_seq', 2, true);
ALTER TABLE ONLY collided.collided_nodes
    ADD CONSTRAINT collided_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY collided.collided_questions
    ADD CONSTRAINT collided_questions_pkey PRIMARY KEY (ticket, node);
ALTER TABLE ONLY collided.collided_records
    ADD CONSTRAINT collided_records_pkey PRIMARY KEY (world, revision);
ALTER TABLE ONLY collided.collided_worlds
    ADD CONSTRAINT collided_worlds_claim_key UNIQUE (claim);
ALTER TABLE ONLY collided.collided_worlds
    ADD CONSTRAINT collided_worlds_name_key UNIQUE (name);
ALTER TABLE ONLY collided.collided_worlds
    ADD CONSTRAINT collided_worlds_pkey PRIMARY KEY (id);
CREATE INDEX collided_questions_node_idx ON collided.collided_questions USING btree (node);
CREATE INDEX collided_worlds_owner_held_idx ON collided.collided_worlds USING btree (owner, held);
ALTER TABLE ONLY collided.collided_questions
    ADD CONSTRAINT collided_questions_node_fkey FOREIGN KEY (node) REFERENCES collided.collided_nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY collided.collided_records
    ADD CONSTRAINT collided_records_world_fkey FOREIGN KEY (world) REFERENCES collided.collided_worlds(id) ON DELETE CASCADE;
ALTER TABLE ONLY collided.collided_worlds
    ADD CONSTRAINT collided_worlds_owner_fkey FOREIGN KEY (owner) REFERENCES collided.collided_nodes(id) ON DELETE SET NULL;
