export default async ({ params }) => <p>{`PAID-${(await params).id}`}</p>;
